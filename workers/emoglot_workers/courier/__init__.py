"""The courier: the part of the service that reads and writes schedules' folders."""
