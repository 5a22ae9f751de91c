FROM python:3.12-slim

WORKDIR /src
COPY requirements.lock .
RUN pip install --no-cache-dir --no-deps -r requirements.lock
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home firstfault \
    && install -d -o firstfault -m 700 /data

USER firstfault
WORKDIR /data
ENV FIRSTFAULT_HOME=/data PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["firstfault", "serve", "--host", "0.0.0.0"]
