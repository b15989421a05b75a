"""What must be said wherever a result is shown."""

NOTICE = "A research and screening aid, not a diagnosis or a certified medical device."
SIMULATED = "Simulated: no evidence about real people"
