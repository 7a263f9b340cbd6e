//go:build !unix

package main

import "os"

// peakMemory is unknown here, and so left out of the report.
func peakMemory(*os.ProcessState) float64 { return 0 }
