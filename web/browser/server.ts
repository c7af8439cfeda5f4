// A server on an empty workspace of its own.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

function binary(): string {
  if (!process.env.MIXWELL) throw new Error("Set MIXWELL to the path of the mixwell binary.");
  return process.env.MIXWELL;
}

export class Server {
  readonly workspace = mkdtempSync(join(tmpdir(), "mixwell-"));
  /** The link that the server printed, with its token. */
  entry = new URL("http://127.0.0.1:0");
  private process?: ChildProcess;

  /** Starts the server, after the first time on the same port. */
  async start(...flags: string[]): Promise<void> {
    const command = ["--workspace", this.workspace, "serve", "--no-open", "--addr", this.entry.host, ...flags];
    const server = spawn(binary(), command, { stdio: ["ignore", "pipe", "pipe"] });
    this.process = server;
    let errors = "";
    server.stderr.on("data", (text) => {
      errors += text;
    });
    for await (const line of createInterface(server.stdout)) {
      this.entry = new URL(line.slice(line.indexOf("http")));
      return;
    }
    throw new Error(`The server printed no URL: ${errors}`);
  }

  async stop(): Promise<void> {
    if (this.process?.kill("SIGINT")) await once(this.process, "exit");
    this.process = undefined;
  }

  /** The server's process id, or 0 while it is stopped. */
  get pid(): number {
    return this.process?.pid ?? 0;
  }

  /** Runs a command of the binary on the same workspace. */
  command(...words: string[]): void {
    execFileSync(binary(), ["--workspace", this.workspace, ...words], { stdio: "pipe" });
  }
}
