"""Version managers and hook managers."""
