// Command partitions is the Lambda function that runs the jobs that are due, and what the CLI's --stack asks for.
package main

import "hivescout/functions/internal/function"

func main() { function.Start(handle) }
