package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"hivescout/localstack/stack"
)

func envCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "env",
		Short: "Print the shell lines that point hivescout and AWS clients at the stack",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := stack.Attach()
			if err != nil {
				return err
			}
			metastore, err := s.Metastore(stack.MainMetastore)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "unset AWS_PROFILE AWS_SESSION_TOKEN")
			for _, variable := range append(s.Env(), "HIVESCOUT_METASTORE="+metastore) {
				fmt.Fprintln(cmd.OutOrStdout(), "export", variable)
			}
			return nil
		},
	}
}
