package catalog

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// DefaultPartition is the value that stands for NULL or the empty string.
const DefaultPartition = "__HIVE_DEFAULT_PARTITION__"

// PartitionName spells a partition as the metastore does: key=value, escaped and joined by slashes.
func PartitionName(keys []Column, values []string) string {
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = Escape(strings.ToLower(key.Name)) + "=" + Escape(values[i])
	}
	return strings.Join(parts, "/")
}

// Escape spells a key or value for a partition name or folder.
func Escape(text string) string {
	if text == "" {
		return DefaultPartition
	}
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if c < 0x20 || c == 0x7F || strings.IndexByte(`"#%'*/:=?\{[]^`, c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// Unescape undoes Escape. As in Hive, a % without two hex digits stays, and each %XX is one character, not one byte of UTF-8.
func Unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if code, err := hex.DecodeString(text[i+1 : i+3]); err == nil {
				plain.WriteRune(rune(code[0]))
				i += 2
				continue
			}
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}
