// The secret that the page's address came with.
const TOKEN = "token";

/** Moves the token out of the address, where a screenshot or the history would show it. */
export function keepToken(): void {
  const address = new URL(location.href);
  const token = address.searchParams.get(TOKEN);
  if (token === null) return;
  localStorage.setItem(TOKEN, token);
  address.searchParams.delete(TOKEN);
  history.replaceState(null, "", address);
}

/** The header's value. It is read at each call, so that a tab opened with a newer token revives the others. */
export function authorization(): string {
  return `Bearer ${encodeURIComponent(localStorage.getItem(TOKEN) ?? "")}`;
}
