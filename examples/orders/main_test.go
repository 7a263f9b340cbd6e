package main

func Example() {
	main()
	// Output:
	// by default: policy_denied; 0 sent
	// confirmed: policy_denied; 0 sent
	// allowed: confirmation_required; 0 sent
	// allowed and confirmed: order o1 is open; 1 sent
}
