package catalog

import "fmt"

// Check returns ErrModified if the condition does not hold for the stored table, and ErrRefused if its replacement lacks the key.
func (c Condition) Check(stored, replacement Table) error {
	if c.Key == "" {
		return nil
	}
	if _, carried := replacement.Parameters[c.Key]; !carried {
		return fmt.Errorf("%w: the new table lacks %s, the parameter of the condition", ErrRefused, c.Key)
	}
	if value, present := stored.Parameters[c.Key]; !present || value != c.Value {
		return fmt.Errorf("%w: %s is %q, not %q", ErrModified, c.Key, value, c.Value)
	}
	return nil
}
