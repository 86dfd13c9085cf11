// Serves ports 80 and 8080 while a command runs. Arguments: the log's path, then the command.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";

const [log, program, ...words] = process.argv.slice(2);
writeFileSync(log, "");
for (const port of [80, 8080]) {
  const server = createServer((request, response) => {
    appendFileSync(log, `${request.headers.host}${request.url}\n`);
    response.end();
  });
  await once(server.listen(port, "0.0.0.0"), "listening");
}
const [status] = await once(spawn(program, words, { stdio: "inherit" }), "exit");
process.exit(status);
