package csv

import (
	"bytes"
	"strings"

	"hivescout/shared/schema"
)

const (
	quote     = '"'
	backslash = '\\'
	// controlA is Hive's own separator. It is also the escape character of the doubled reading, which needs one that text rarely has.
	controlA = 0x01
)

// traits are what a line holds that bears on how it must be read.
type traits uint16

const (
	quotedCell traits = 1 << iota
	doubledQuote
	escapedQuote
	// pairedBackslash is \\ in a quoted cell: one backslash in a file that escapes its quotes, and otherwise two.
	pairedBackslash
	loneBackslash
	strayQuote
	unclosedQuote
	hasControlA
	hasNUL

	traitCount = iota
)

var traitOfByte = [256]traits{quote: strayQuote, backslash: loneBackslash, controlA: hasControlA, 0: hasNUL}

// row is a line cut into cells. Quoted cells have lost their outer quotes but keep their escapes, which no type depends on.
type row struct {
	separator byte
	cells     [][]byte
	traits    traits
}

// split reads a line as its writer most likely meant it. It stops one cell past schema.MaxColumns.
func (r *row) split(line []byte) {
	if r.splitPlain(line) {
		return
	}
	r.splitQuoted(line, false)
	if r.traits&strayQuote == 0 || !bytes.Contains(line, []byte(`\"`)) {
		return
	}
	if r.splitQuoted(line, true); r.traits&strayQuote != 0 {
		r.splitQuoted(line, false)
	}
}

// splitPlain is the fast way, and gives up on a line that has any trait.
func (r *row) splitPlain(line []byte) bool {
	cells, start, separator := r.cells[:0], 0, r.separator
	for i, c := range line {
		if c == separator {
			if len(cells) == schema.MaxColumns {
				break
			}
			cells = append(cells, line[start:i])
			start = i + 1
		} else if traitOfByte[c] != 0 {
			return false
		}
	}
	cells = append(cells, line[start:])
	r.cells, r.traits = cells, 0
	return true
}

func (r *row) splitQuoted(line []byte, backslashEscapes bool) {
	r.cells, r.traits = r.cells[:0], 0
	for len(r.cells) <= schema.MaxColumns {
		length := 0
		if len(line) > 0 && line[0] == quote {
			length = r.takeQuoted(line, backslashEscapes)
		}
		if length == 0 {
			length = r.takeBare(line)
		}
		if length == len(line) {
			return
		}
		line = line[length+1:]
	}
}

func (r *row) takeBare(text []byte) (length int) {
	for length < len(text) && text[length] != r.separator {
		r.traits |= traitOfByte[text[length]]
		length++
	}
	r.cells = append(r.cells, text[:length])
	return length
}

// takeQuoted returns 0 if the opening quote has no closing one at the end of a cell.
func (r *row) takeQuoted(text []byte, backslashEscapes bool) (length int) {
	found := quotedCell
	for i := 1; i < len(text); i++ {
		c := text[i]
		if traitOfByte[c] == 0 {
			continue
		}
		last := i+1 == len(text)
		switch {
		case c == quote && (last || text[i+1] == r.separator):
			r.cells = append(r.cells, text[1:i])
			r.traits |= found
			return i + 1
		case c == quote && (backslashEscapes || text[i+1] != quote):
			return 0
		case c == quote:
			found |= doubledQuote
			i++
		case c == backslash && !last && text[i+1] == backslash:
			found |= pairedBackslash
			i++
		case c == backslash && !last && text[i+1] == quote && backslashEscapes:
			found |= escapedQuote
			i++
		default:
			found |= traitOfByte[c]
		}
	}
	r.traits |= unclosedQuote
	return 0
}

var (
	undouble = strings.NewReplacer(`""`, `"`)
	unescape = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

// texts returns the cells with their escapes undone.
func (r *row) texts() []string {
	texts := make([]string, len(r.cells))
	for i, cell := range r.cells {
		texts[i] = string(cell)
		if r.traits&escapedQuote != 0 {
			texts[i] = unescape.Replace(texts[i])
		} else if r.traits&doubledQuote != 0 {
			texts[i] = undouble.Replace(texts[i])
		}
	}
	return texts
}

// paddedQuotedCell returns a cell that would be a quoted one but for spaces outside its quotes, or nil.
func (r *row) paddedQuotedCell() []byte {
	for _, cell := range r.cells {
		if bare := bytes.Trim(cell, " "); len(bare) < len(cell) && len(bare) > 1 && bare[0] == quote && bare[len(bare)-1] == quote {
			return cell
		}
	}
	return nil
}
