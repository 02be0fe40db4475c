"""TongueMap's engine. It imports no Streamlit, so it also works from a notebook."""
