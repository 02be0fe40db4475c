import streamlit as st

st.title("screening")
