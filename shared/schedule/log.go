package schedule

import (
	"context"
	"log/slog"

	"hivescout/shared/finding"
	"hivescout/shared/jobs"
	"hivescout/shared/pipeline"
	"hivescout/shared/plan"
)

var levels = map[finding.Severity]slog.Level{finding.Info: slog.LevelInfo, finding.Warning: slog.LevelWarn, finding.Error: slog.LevelError}

func (s Service) logOutcome(ctx context.Context, o pipeline.Outcome) {
	if !s.DryRun && (o.Done.Action != "" && o.Done.Action != plan.Keep || len(o.Done.Added) > 0) {
		s.Log.InfoContext(ctx, "table changed", "table", o.Database+"."+o.Name, "source", o.Source, "action", o.Done.Action, "partitions_added", len(o.Done.Added))
	}
	if o.Err == nil {
		s.logFindings(ctx, o.Findings)
	}
}

func (s Service) logFindings(ctx context.Context, findings []finding.Finding) {
	for _, f := range finding.Group(findings) {
		s.Log.Log(ctx, levels[f.Severity], "finding", "code", f.Code, "severity", f.Severity, "object", f.Object, "message", f.Message, "remedy", f.Remedy)
	}
}

func (s Service) logRun(ctx context.Context, job jobs.Job, err error) {
	if err != nil {
		s.Log.ErrorContext(ctx, "job failed", "job", job.ID, "error", err)
	} else {
		s.Log.InfoContext(ctx, "job ran", "job", job.ID, "attempt", job.Attempts)
	}
}
