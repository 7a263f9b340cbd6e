import { createInterface } from "node:readline";

/** Answers each line of input, [name, argument], with what that function returns, until the input ends. */
export async function serve(functions) {
  console.info = console.log = console.error;
  for await (const line of createInterface({ input: process.stdin })) {
    const [name, input] = JSON.parse(line);
    let answer;
    try {
      answer = { result: await functions[name](input) };
    } catch (error) {
      answer = { error: error.stack };
    }
    process.stdout.write(`${JSON.stringify(answer)}\n`);
  }
}
