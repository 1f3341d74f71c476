package infer

import (
	"bytes"
	"strings"

	"hivescout/shared/finding"
	"hivescout/shared/infer/parquet"
	"hivescout/shared/schema"
)

// A file with an encrypted footer has the second mark.
var parquetMarks = [...]string{"PAR1", "PARE"}

// likelyParquet only decides which end of the file is fetched first.
func (in *inspection) likelyParquet() bool {
	suffix := suffixOf(in.name)
	return strings.HasPrefix(suffix, ".parq") || suffix == ".pq" || suffix == "" && in.opts.Expect != nil && in.opts.Expect.Format == schema.Parquet
}

func endsAsParquet(tail []byte) bool {
	return bytes.HasSuffix(tail, []byte(parquetMarks[0])) || bytes.HasSuffix(tail, []byte(parquetMarks[1]))
}

// startsAsParquet wants more than the mark, which a header such as PARENT,CHILD has too.
func startsAsParquet(start []byte) bool {
	marked := bytes.HasPrefix(start, []byte(parquetMarks[0])) || bytes.HasPrefix(start, []byte(parquetMarks[1]))
	return marked && countControls(start) > 0
}

func (in *inspection) readParquet() error {
	in.file.Shape.Format = schema.Parquet
	if forced := in.opts.Format; forced != "" && forced != schema.Parquet {
		return finding.New(finding.UnsupportedFormat, "The file is Parquet, but a rule says that the table's files are %s.", forced).
			WithRemedy("Move the file out of the table's folder, or change `format` in the rule.")
	}
	return in.keep(parquet.Read(in.source, in.source.object.Size))
}

// keep takes what a format's reader returned.
func (in *inspection) keep(shape schema.Shape, notes []finding.Finding, err error) error {
	if err == nil {
		in.file.Shape, in.file.Notes = shape, notes
	}
	return err
}
