package csv

import (
	"regexp"
	"slices"

	"hivescout/shared/infer/scalar"
)

var (
	totalLabel = regexp.MustCompile(`(?i)^(?:grand )?totals?:?$`)
	// psql and sqlcmd end their output so.
	rowCount = regexp.MustCompile(`^\(\d+ rows?(?: affected)?\)$`)
)

// isFooter reports whether a row would be a summary if it came last. Above is what the first column has held so far.
func isFooter(cells [][]byte, above scalar.Set) bool {
	label := cells[0]
	if len(label) < len("total") {
		return false
	}
	// This runs on every row, so two bytes keep nearly all of them from the patterns.
	switch string([]byte{label[0] | ' ', label[1] | ' '}) {
	case "to", "gr":
		// Among other names, and with every cell filled, "Total" may be a name too.
		unlikeRows := above != 0 && above&scalar.String == 0 || slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) == 0 })
		return unlikeRows && totalLabel.Match(label)
	default:
		return label[0] == '(' && len(cells) == 1 && rowCount.Match(label)
	}
}
