//go:build integration

package e2e

import (
	"context"
	"maps"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"hivescout/localstack/stack"
)

// deployment is template.yaml on the local stack, with a database of its own.
type deployment struct {
	name, database, bucket string
	outputs                map[string]string
}

func deploy(ctx context.Context, parameters map[string]string) (*deployment, error) {
	name := uniqueName("e2e")
	// A tick of its own would crawl the bucket, and so cover for an event that was mishandled.
	all := map[string]string{"Database": name, "Schedule": "DISABLED"}
	maps.Copy(all, parameters)
	outputs, err := local.Deploy(ctx, stack.Deployment{Name: name, Parameters: all, Config: "testdata/hivescout.yaml"})
	if err != nil {
		return nil, err
	}
	return &deployment{name: name, database: name, bucket: outputs["DataBucket"], outputs: outputs}, nil
}

// remove ends the functions and their pollers, which would otherwise burden a stack that stays up.
func (d *deployment) remove(ctx context.Context) error {
	_, err := cloudformation.NewFromConfig(local.AWS()).DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &d.name})
	return err
}
