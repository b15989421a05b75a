"""Tables and traces for research, pseudonymised unless asked otherwise."""
