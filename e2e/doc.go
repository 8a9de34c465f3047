// Package e2e tests the real binary from outside, through its public contract.
package e2e
