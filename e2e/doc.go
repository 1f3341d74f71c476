// Package e2e tests hivescout as its users meet it: template.yaml deployed by sam to the local stack, the built CLI,
// real metastores, and rows read back in Trino. Run it with `make test-integration`.
//
// One deployment serves nearly every test, and each test keeps to a folder of its own. Expected values are written out,
// or read from the files by other people's libraries, and never come from hivescout's own inference.
package e2e
