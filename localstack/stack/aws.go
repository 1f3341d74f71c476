package stack

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	region = "us-east-1"
	// rootKey is both halves of the one key pair that MiniStack lets do anything.
	rootKey = "test"
)

// AWS returns the configuration for clients of the emulator, with every permission.
func (s *Stack) AWS() aws.Config {
	return aws.Config{
		Region:       region,
		BaseEndpoint: aws.String(s.awsEndpoint()),
		Credentials:  credentials.NewStaticCredentialsProvider(rootKey, rootKey, ""),
	}
}

// S3 returns a client of the emulator's S3.
func (s *Stack) S3() *s3.Client {
	return s3.NewFromConfig(s.AWS(), func(options *s3.Options) {
		options.UsePathStyle = true
		options.DisableLogOutputChecksumValidationSkipped = true
	})
}

// Env returns the variables, as NAME=value, that point an AWS SDK or CLI at the emulator.
func (s *Stack) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.awsEndpoint(),
		"AWS_ACCESS_KEY_ID=" + rootKey,
		"AWS_SECRET_ACCESS_KEY=" + rootKey,
		"AWS_REGION=" + region,
		"AWS_DEFAULT_REGION=" + region,
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

// Environ returns this process's environment with Env in place of the user's own AWS settings.
func (s *Stack) Environ() []string {
	return append(environWithoutAWS(), s.Env()...)
}

// environWithoutAWS has no profile, token or endpoint that could lead a child process to a real account.
func environWithoutAWS() []string {
	others := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "AWS_") })
	return append(others, "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull, "AWS_EC2_METADATA_DISABLED=true")
}

func (s *Stack) awsEndpoint() string {
	return "http://" + s.address(miniStack{})
}

// ensureBucket relies on us-east-1, where creating one's own bucket again succeeds.
func (s *Stack) ensureBucket(ctx context.Context, name string) error {
	if _, err := s.S3().CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &name}); err != nil {
		return fmt.Errorf("create bucket %s: %w", name, err)
	}
	return nil
}
