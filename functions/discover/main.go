// Command discover is the Lambda function that turns S3 events into tables and partitions.
package main

import "hivescout/functions/internal/function"

func main() { function.Start(handle) }
