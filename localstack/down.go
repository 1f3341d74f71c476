package main

import (
	"github.com/spf13/cobra"

	"hivescout/localstack/stack"
)

func downCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "down",
		Short: "Stop the stack and delete its data",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			s, err := stack.Locate(nil)
			if err != nil {
				return err
			}
			return s.Stop()
		},
	}
}
