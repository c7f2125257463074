"""Elixir and Erlang."""
