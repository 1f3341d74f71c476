package catalog

// partLength fits the oldest metastore schemas too, and is what Spark uses.
const partLength = 4000

// SplitValue cuts text into parts that each fit a parameter, without splitting a character.
func SplitValue(text string) []string {
	var parts []string
	for text != "" {
		part := Truncate(text, partLength)
		parts, text = append(parts, part), text[len(part):]
	}
	return parts
}
