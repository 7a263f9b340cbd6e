// Reads, checks and writes inputs of any kind. A lean core lacks this, so a function that needs it brings it.

import type { Values } from "../core/call.js";
import { addArgument, pathText } from "../core/request.js";
import { checkedValue } from "../core/schema-input.js";
import { toValue } from "../core/value.js";

export const anyValues: Values = { copy: toValue, checked: checkedValue, inPath: pathText, add: addArgument };
