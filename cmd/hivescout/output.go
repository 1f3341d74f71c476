package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"hivescout/shared/report"
)

// maxErrorsShown keeps one outage from filling the screen with a line for each table.
const maxErrorsShown = 5

// finish prints a report, and returns the error that decides the exit code.
func (o *options) finish(command *cobra.Command, path string, result report.Report, tables string, runErr error) error {
	if runErr != nil {
		result.Errors = append([]string{runErr.Error()}, result.Errors...)
	}
	var err error
	switch findings := report.Findings(result.Findings); o.output {
	case outputJSON:
		err = report.WriteJSON(command.OutOrStdout(), result)
	case outputDDL:
		_, err = io.WriteString(command.OutOrStdout(), result.DDL())
		command.PrintErr(findings)
	default:
		_, err = io.WriteString(command.OutOrStdout(), paragraphs(tables, findings, closingLine(path, result)))
	}
	switch {
	case err != nil:
		return failed(err)
	case len(result.Errors) > maxErrorsShown:
		return failed(fmt.Errorf("%s\nand %d more errors", strings.Join(result.Errors[:maxErrorsShown], "\n"), len(result.Errors)-maxErrorsShown))
	case len(result.Errors) > 0:
		return failed(errors.New(strings.Join(result.Errors, "\n")))
	case result.HasErrorFinding():
		return errFinding
	default:
		return nil
	}
}

func closingLine(path string, result report.Report) string {
	switch {
	case len(result.Errors) > 0:
		return ""
	case len(result.Tables) == 0 && len(result.Findings) == 0:
		return "No data in " + report.Printable(path) + ".\n"
	case result.DryRun:
		return "Dry run: nothing was written.\n"
	default:
		return ""
	}
}

func paragraphs(texts ...string) string {
	var parts []string
	for _, text := range texts {
		if text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}
