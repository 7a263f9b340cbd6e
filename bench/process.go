package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"time"
)

// timed runs cmd to its end.
func timed(cmd *exec.Cmd) (cost, error) {
	var output bytes.Buffer
	cmd.Stderr = &output
	if cmd.Stdout == nil {
		cmd.Stdout = &output
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, failure(cmd, err, output.Bytes())
	}
	return cost{seconds: time.Since(start).Seconds(), memory: peakMemory(cmd.ProcessState)}, nil
}

func failure(cmd *exec.Cmd, err error, output []byte) error {
	const shown = 2000
	return fmt.Errorf("%s: %w\n%s", cmd, err, output[max(0, len(output)-shown):])
}
