package finding

// Ledger is a bounded record of the findings that stand. Its JSON form is stored.
type Ledger struct {
	Findings []Finding `json:"findings,omitempty"`
	// Overflow says that there was no room for some findings. Only a look at every file clears it.
	Overflow bool `json:"overflow,omitempty"`
}

// IsEmpty reports whether nothing stands.
func (l Ledger) IsEmpty() bool { return len(l.Findings) == 0 && !l.Overflow }
