"""From what people said of a report to a lasting change, which only its owner can make."""
