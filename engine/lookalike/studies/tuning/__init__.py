"""Which transform and dimension retrieve best (Vasconcelos, section IV)."""
