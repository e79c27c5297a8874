"""Work in flight: the lines of the page `now`, and the worklog that they close into."""
