package store

import "fmt"

// Span returns how many bytes Open yields for a range of the object. It refuses what no Store can serve:
// a negative range, or an object that did not come from List or Stat and so names no version.
func (o Object) Span(offset, length int64) (int64, error) {
	if offset < 0 || length < 0 {
		return 0, fmt.Errorf("no range of %d bytes starts at %d", length, offset)
	}
	if o.ETag == "" {
		return 0, fmt.Errorf("%q has no ETag to name its version", o.Key)
	}
	return max(0, min(length, o.Size-offset)), nil
}
