import { execSync } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { defineConfig } from "@playwright/test";

export default defineConfig({
  // Software WebGL takes every core that there is.
  workers: 1,
  timeout: 240_000,
  expect: { timeout: 60_000 },
  forbidOnly: true,
  reporter: "list",
  outputDir: process.env.RIGCAST_TEST_RESULTS ?? join(tmpdir(), `rigcast-page-results-${process.ppid}`),
  use: {
    viewport: { width: 1280, height: 760 },
    actionTimeout: 60_000,
    screenshot: "only-on-failure",
    // The page then starts paused, and draws nothing until a test asks.
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
      args: [
        "--use-angle=swiftshader",
        "--enable-unsafe-swiftshader",
        // The rest of the page is painted in half the time without it.
        "--disable-gpu-compositing",
        "--disable-gpu-rasterization",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
});
