import { Empty } from "../widgets/Empty";
import { Problems } from "../widgets/Problems";
import type { Described } from "./documents";

/** Stands in for the form of a document that cannot be read. It is blank while one is on its way. */
export function Trouble({ title, of: { error, diagnostics } }: { title: string; of: Described }) {
  if (error === undefined && diagnostics.length === 0) return null;
  return (
    <Empty title={title}>
      {error}
      <Problems problems={diagnostics} />
    </Empty>
  );
}
