package toolset

import "encoding/json"

// RunScript is the tool of [Code] mode that calls actions.
const RunScript = "run_script"

const codeInstructions = "To use these APIs: 1. search_actions with what you want to do. 2. describe_action for a method's signature. " +
	"3. run_script to make all the calls at once, with plan: true if it changes things.\n"

func codeTools() []Tool {
	const schema = `{"type":"object","properties":{` +
		`"code":{"type":"string","description":"The body of an async JavaScript function. Return only what you need."},` +
		`"plan":{"type":"boolean","description":"Record the changes instead of sending them, and have them all approved once. A change's result can go into later inputs, but cannot be tested."},` +
		`"steps":{"type":"array","items":{"type":"object","additionalProperties":true},"description":"Instead of code, a plan: [{action: ref, input}]."},` +
		`"apply":{"type":"string","description":"Instead of code, the id of a plan that waits or has stopped, or of an undo plan."}` +
		`},"additionalProperties":false}`
	const about = "Runs a script. It has the methods that describe_action shows, api.call(ref, input), api.all(ref, input) for the items of all pages, " +
		"and console.log. Await each call; a failed one throws an error with a code. There are no files, network or imports."
	describe := describeTool()
	describe.Description = "Gives an action's method as a TypeScript signature, its effect, and what the policy would decide. Sends nothing."
	return []Tool{searchTool(), describe, {RunScript, "Run a script or a plan", about, json.RawMessage(schema), Annotations{Destructive: true, OpenWorld: true}}}
}
