"""The local web app. It keeps a list of scenes and their edits; all else is the API's work."""
