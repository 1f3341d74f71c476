package main

import (
	"github.com/spf13/cobra"

	"hivescout/localstack/stack"
)

func queryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "query SQL",
		Short: "Run one statement in Trino and print its rows",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := stack.Attach()
			if err != nil {
				return err
			}
			rows, err := s.Query(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return printRows(cmd.OutOrStdout(), rows)
		},
	}
}
