package typescript

import "encoding/json"

// FeatureMarks returns the JSON of each feature's marks.
func FeatureMarks() ([]byte, error) {
	marks := map[string][]string{}
	for _, f := range features {
		marks[f.name] = f.marks
	}
	return json.Marshal(marks)
}
