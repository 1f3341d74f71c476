// Package function is the wiring that every Lambda function shares.
package function

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"

	"hivescout/shared/awsenv"
	"hivescout/shared/catalog/hms"
	"hivescout/shared/config"
	"hivescout/shared/layout"
	"hivescout/shared/pipeline"
	"hivescout/shared/state/dynamo"
	"hivescout/shared/store/s3store"
)

const (
	// windDown is kept back from an invocation's time, to release leases and report failures.
	windDown      = 8 * time.Second
	leasePatience = 20 * time.Second
)

// Env is what a handler works with.
type Env struct {
	Pipeline *pipeline.Pipeline
	// Layouts has one for each watched prefix.
	Layouts []layout.Layout
	Log     *slog.Logger
}

// Start wires a handler up from the environment, and serves invocations.
func Start[Reply any](handle func(context.Context, Env, json.RawMessage) (Reply, error)) {
	log := slog.New(slog.NewJSONHandler(os.Stdout, nil))
	env, err := load(context.Background())
	if err != nil {
		log.Error("the function cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(func(ctx context.Context, payload json.RawMessage) (Reply, error) {
		env := env
		env.Log = log
		if invocation, found := lambdacontext.FromContext(ctx); found {
			env.Log = log.With("request_id", invocation.AwsRequestID)
			// A process serves one invocation at a time.
			env.Pipeline.Holder = lambdacontext.FunctionName + "/" + invocation.AwsRequestID
		}
		if deadline, found := ctx.Deadline(); found {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(windDown, time.Until(deadline)/4)))
			defer cancel()
		}
		return handle(ctx, env, payload)
	})
}

func load(ctx context.Context) (Env, error) {
	lookup := func(name string) string { return os.Getenv(config.Variable(name)) }
	settings, settingsErr := config.ReadSettings(lookup)
	rules, rulesErr := config.Load(filepath.Join(os.Getenv("LAMBDA_TASK_ROOT"), config.FileName))
	metastore, metastoreErr := hms.New(hms.Config{URIs: strings.Split(lookup("metastore"), ",")})
	aws, awsErr := awsenv.Load(ctx)
	if err := errors.Join(settingsErr, rulesErr, metastoreErr, awsErr); err != nil {
		return Env{}, err
	}
	env := Env{Pipeline: &pipeline.Pipeline{
		Store: s3store.New(aws), Catalog: metastore, State: dynamo.New(aws, lookup("state-table")),
		Settings: settings, Patience: leasePatience,
	}}
	for uri := range strings.SplitSeq(lookup("watch"), ",") {
		bucket, prefix, err := layout.ParseURI(uri)
		if err != nil {
			return Env{}, fmt.Errorf("%s: %w", config.Variable("watch"), err)
		}
		env.Layouts = append(env.Layouts, layout.ForBucket(bucket, prefix, settings, rules))
	}
	return env, nil
}
