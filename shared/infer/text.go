package infer

import (
	"bytes"
	"cmp"
	"io"

	"hivescout/shared/finding"
	"hivescout/shared/infer/csv"
	"hivescout/shared/infer/json"
	"hivescout/shared/infer/lines"
	"hivescout/shared/schema"
)

// readStream reads a file that is not Parquet. Its start is good only until raw is read.
func (in *inspection) readStream(raw io.Reader, start []byte) error {
	compression := codecOfContent(start)
	if compression == nil {
		// The framing that Hadoop gives Snappy, LZ4 and LZO has no mark.
		if named := codecOfName(in.name); named != nil && foreignFormat(start) == binaryData {
			if named.open == nil {
				return named.unsupported()
			}
			return finding.New(finding.BrokenFile, "The file's name ends in %s, but it is not %s data.", named.suffix, named.name)
		}
		return in.readText(raw, nil)
	}
	if compression.open == nil {
		return compression.unsupported()
	}
	decoder, err := compression.open(raw)
	if err != nil {
		return compression.damaged(err)
	}
	defer decoder.Close()
	return in.readText(decompressed{decoder, compression}, compression)
}

func (in *inspection) readText(decoded io.Reader, compression *codec) error {
	text := lines.NewReader(decoded, cmp.Or(in.opts.TextBudget, DefaultTextBudget))
	head, whole, err := text.Head()
	if err != nil {
		return err
	}
	if len(head) == 0 {
		in.file.Empty = true
		return checkName(in.name, compression)
	}
	if err := in.identify(head, whole, compression); err != nil {
		return err
	}
	if err := checkName(in.name, compression); err != nil {
		return err
	}

	if in.file.Shape.Format == schema.JSON {
		err = in.keep(json.Read(text))
	} else {
		err = in.keep(csv.Read(text, csv.Options{
			Separator: in.opts.Separator, Header: in.opts.Header, Expect: in.opts.Expect, PreferTab: suffixOf(in.name) == ".tsv",
		}))
	}
	in.file.TextBytes = text.Offset()
	in.file.Shape.Zstd = compression == zstdCodec
	if text.Sampled() {
		in.file.Notes = append(in.file.Notes, finding.New(finding.Sampled,
			"Only the first %d lines (%d bytes of text) were read. A later value that does not fit its column would read as NULL or fail the query.",
			text.Number(), text.Offset()))
	}
	return err
}

// identify sets the format of text that can be read, and returns the problem of any other content.
func (in *inspection) identify(head []byte, whole bool, compression *codec) error {
	if start := head[:min(len(head), signatureSize)]; compression != nil && (startsAsParquet(start) || codecOfContent(start) != nil) {
		return finding.New(finding.NeedsCopy, "Inside its %s compression the file is Parquet or compressed again, which no engine unwraps.", compression.name).
			WithRemedy("Decompress the file once, and upload what comes out.")
	}
	if name, wide := wideEncoding(head); wide != nil {
		// The decoder replaces what it cannot read, so it has no error to give.
		narrow, _ := wide.NewDecoder().Bytes(head)
		if err := in.identifyText(narrow, whole); err != nil {
			return err
		}
		return finding.New(finding.NeedsCopy, "The file is %s from line 1 on, which engines would read as garbage.", name).
			WithRemedy("Save the file as UTF-8, for example with `iconv -f %s -t UTF-8`, or as \"CSV UTF-8\" in Excel.", name)
	}
	return in.identifyText(head, whole)
}

func (in *inspection) identifyText(head []byte, whole bool) error {
	if name := foreignFormat(head); name != "" {
		return finding.New(finding.UnsupportedFormat, "The file is %s, which hivescout does not read.", name)
	}
	if in.file.Shape.Format = in.textFormat(head, whole); in.file.Shape.Format == "" {
		return finding.New(finding.UnsupportedFormat, "The file is plain text, such as prose or log lines, and neither delimited nor JSON.").
			WithRemedy("If it is a table, end its name in .csv, or set `format` in a rule. Otherwise move it out of the table's folder.")
	}
	return nil
}

// textFormat lets the name speak only for text that does not speak for itself: one column, uneven rows, broken JSON.
func (in *inspection) textFormat(head []byte, whole bool) schema.Format {
	suffix := suffixOf(in.name)
	namedJSON := suffix == ".json" || suffix == ".jsonl" || suffix == ".ndjson"
	switch {
	case in.opts.Format != "":
		return in.opts.Format
	case json.IsPrefix(head):
		return schema.JSON
	case suffix == ".csv" || suffix == ".tsv":
		return schema.CSV
	case json.OpensObject(head) || namedJSON && (bytes.ContainsAny(head, "{[") || lines.IsBlank(head)):
		return schema.JSON
	case in.opts.Separator != "" || csv.IsTable(head, whole):
		return schema.CSV
	default:
		return ""
	}
}
