export { Fake, replay } from "./transport/fake.js";
export { Recorder } from "./transport/recorder.js";
