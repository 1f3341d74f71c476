package function

import (
	"context"
	"log/slog"

	"hivescout/shared/finding"
	"hivescout/shared/pipeline"
	"hivescout/shared/plan"
)

var levels = map[finding.Severity]slog.Level{finding.Info: slog.LevelInfo, finding.Warning: slog.LevelWarn, finding.Error: slog.LevelError}

// LogOutcome writes a line if the table changed, and one for each group of findings.
func (e Env) LogOutcome(ctx context.Context, o pipeline.Outcome) {
	if o.Done.Action != "" && o.Done.Action != plan.Keep || o.Done.Added > 0 {
		e.Log.InfoContext(ctx, "table changed", "table", o.Database+"."+o.Name, "source", o.Source, "action", o.Done.Action, "partitions_added", o.Done.Added)
	}
	if o.Err != nil {
		return
	}
	for _, f := range finding.Group(o.Findings) {
		e.Log.Log(ctx, levels[f.Severity], "finding", "code", f.Code, "severity", f.Severity, "object", f.Object, "message", f.Message, "remedy", f.Remedy)
	}
}
