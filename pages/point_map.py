import streamlit as st

st.title("point_map")
