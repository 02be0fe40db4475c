import streamlit as st

st.title("photos")
