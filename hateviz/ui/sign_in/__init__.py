"""Sign-in with OpenID Connect. It stands in front of Streamlit, so no page or callback has to check it."""
