package json

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"hivescout/shared/finding"
	"hivescout/shared/infer/scalar"
	"hivescout/shared/schema"
)

// MaxKeys bounds the distinct keys at all depths of a file, and with them the memory that reading it takes.
const MaxKeys = 250_000

var errNotOneObject = errors.New("the line is not one object")

// The lines are known to be UTF-8, so this only lets through escaped halves of surrogate pairs, as engines do.
var rowOptions = []jsontext.Options{jsontext.AllowInvalidUTF8(true)}

// walker adds rows to the nodes below row.
type walker struct {
	row  object
	keys int

	line     int
	input    bytes.Buffer
	decoder  *jsontext.Decoder
	unquoted []byte
}

func newWalker() *walker {
	w := &walker{}
	w.decoder = jsontext.NewDecoder(&w.input)
	return w
}

func (w *walker) readRow(line []byte, number int) error {
	w.line = number
	// The decoder reads a bytes.Buffer in place.
	w.input = *bytes.NewBuffer(line)
	w.decoder.Reset(&w.input, rowOptions...)
	if w.decoder.PeekKind() != '{' {
		return errNotOneObject
	}
	if err := w.readObject(&w.row, 0); err != nil {
		return err
	}
	if len(skipSpace(line[w.decoder.InputOffset():])) > 0 {
		return errNotOneObject
	}
	return nil
}

func skipSpace(text []byte) []byte { return bytes.TrimLeft(text, " \t") }

func (w *walker) readValue(n *node, depth int) error {
	kind := w.decoder.PeekKind()
	if (kind == '{' || kind == '[') && depth >= schema.MaxDepth {
		return finding.New(finding.OverLimit, "Line %d nests objects and arrays more than %d deep.", w.line, schema.MaxDepth)
	}
	switch kind {
	case '{':
		return w.readObject(n.ensureObject(), depth)
	case '[':
		return w.readArray(n.ensureElements(), depth)
	}
	value, err := w.decoder.ReadValue()
	if err != nil {
		return err
	}
	switch kind {
	case '"':
		if n.scalars&scalar.String == 0 {
			n.scalars |= scalar.OfString(w.unquote(value))
		}
	case '0':
		class := scalar.OfNumber(value)
		n.scalars |= class
		if n.fractionLine == 0 && class&(scalar.Double|scalar.String) != 0 && bytes.ContainsAny(value, ".eE") {
			n.fractionLine = w.line
		}
	case 't', 'f':
		n.scalars |= scalar.Boolean
	}
	return nil
}

func (w *walker) readArray(elements *node, depth int) error {
	if _, err := w.decoder.ReadToken(); err != nil {
		return err
	}
	for w.decoder.PeekKind() != ']' {
		if err := w.readValue(elements, depth+1); err != nil {
			return err
		}
	}
	_, err := w.decoder.ReadToken()
	return err
}

func (w *walker) readObject(o *object, depth int) error {
	if _, err := w.decoder.ReadToken(); err != nil {
		return err
	}
	for next := 0; w.decoder.PeekKind() != '}'; {
		quoted, err := w.decoder.ReadValue()
		if err != nil {
			return err
		}
		f, err := w.fieldFor(o, w.unquote(quoted), next)
		if err != nil {
			return err
		}
		if f == nil {
			err = w.readValue(o.ensureEntries(), depth+1)
		} else {
			next = f.index + 1
			err = w.readValue(&f.node, depth+1)
		}
		if err != nil {
			return err
		}
	}
	_, err := w.decoder.ReadToken()
	return err
}

// fieldFor returns nil for a key that is data. Rows mostly keep their keys in one order, so it tries the likely field first.
func (w *walker) fieldFor(o *object, key []byte, likely int) (*field, error) {
	if likely < len(o.fields) && o.fields[likely].name == string(key) {
		return o.fields[likely], nil
	}
	if f := o.byName[string(key)]; f != nil || o.isMap {
		return f, nil
	}
	name, nested := string(key), o != &w.row
	switch {
	case nested && schema.IsDictionaryKey(name):
		return nil, nil
	case nested && len(o.fields) == schema.MaxStructFields:
		o.becomeMap()
		return nil, nil
	case len(o.fields) == schema.MaxColumns:
		return nil, tooManyKeys(w.line, schema.MaxColumns, "top-level keys")
	case w.keys == MaxKeys:
		return nil, tooManyKeys(w.line, MaxKeys, "keys in all its objects")
	}
	w.keys++
	f := &field{name: name, firstLine: w.line}
	o.add(f)
	return f, nil
}

func tooManyKeys(line, limit int, what string) error {
	return finding.New(finding.OverLimit, "By line %d the file has more than %d different %s.", line, limit, what).
		WithRemedy("If the keys are data, write them as values, one entry in each row.")
}

// unquote takes a string that the decoder has accepted. The result is good until the next call.
func (w *walker) unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	// The only error left is half a surrogate pair, which becomes U+FFFD.
	w.unquoted, _ = jsontext.AppendUnquote(w.unquoted[:0], quoted)
	return w.unquoted
}
