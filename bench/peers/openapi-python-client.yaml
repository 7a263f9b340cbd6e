# Without this it refuses Stripe's time zones.
literal_enums: true
# Formatting its output would only add to its time, and fails on GitHub's.
post_hooks: []
