package main

func Example() {
	main()
	// Output:
	// found: Moby-Dick on_shelf
	// refused: policy_denied
	// borrowed: Moby-Dick on_loan
}
