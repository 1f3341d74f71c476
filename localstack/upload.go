package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/spf13/cobra"

	"hivescout/localstack/stack"
)

func uploadCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "upload FILE KEY",
		Short: "Put a file into the data bucket; a KEY that ends in / gets the file's name",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, key := args[0], args[1]
			if strings.HasSuffix(key, "/") {
				key += filepath.Base(path)
			}
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			s, err := stack.Attach()
			if err != nil {
				return err
			}
			outputs, err := s.Outputs(cmd.Context(), deploymentName)
			if err != nil {
				return fmt.Errorf("there is no data bucket until `make up` has deployed one: %w", err)
			}
			bucket := outputs["DataBucket"]
			if _, err := s.S3().PutObject(cmd.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: file}); err != nil {
				return fmt.Errorf("upload %s: %w", path, err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "s3://%s/%s\n", bucket, key)
			return nil
		},
	}
}
