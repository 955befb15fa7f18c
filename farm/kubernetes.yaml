# A Dask scheduler and GPU workers for upres-farm, with TLS on every connection. See docs/farm.md.
apiVersion: v1
kind: ConfigMap
metadata: {name: upres-farm}
data:
  tls.yaml: |
    distributed:
      comm:
        require-encryption: true
        default-scheme: tls
        tls:
          ca-file: /etc/farm/farm.pem
          scheduler: {cert: /etc/farm/farm.pem, key: /etc/farm/farm.key}
          worker: {cert: /etc/farm/farm.pem, key: /etc/farm/farm.key}
          client: {cert: /etc/farm/farm.pem, key: /etc/farm/farm.key}
---
apiVersion: v1
kind: Service
metadata: {name: upres-scheduler}
spec:
  selector: {app: upres-scheduler}
  ports:
    - {name: tls, port: 8786}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: upres-scheduler}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: upres-scheduler}
  template:
    metadata:
      labels: {app: upres-scheduler}
    spec:
      containers:
        - name: scheduler
          image: my-upres-farm
          # `command` takes the place of the image's entry point.
          command: [dask, scheduler, --protocol, tls, --port, "8786", --dashboard-address, "127.0.0.1:0"]
          ports:
            - {containerPort: 8786}
          volumeMounts:
            - {name: config, mountPath: /etc/dask, readOnly: true}
            - {name: tls, mountPath: /etc/farm, readOnly: true}
      volumes:
        - {name: config, configMap: {name: upres-farm}}
        - {name: tls, secret: {secretName: upres-farm}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: upres-worker}
spec:
  replicas: 8
  selector:
    matchLabels: {app: upres-worker}
  template:
    metadata:
      labels: {app: upres-worker}
    spec:
      containers:
        - name: worker
          image: my-upres-farm
          command: [dask, worker, "tls://upres-scheduler:8786", --no-nanny, --dashboard-address, "127.0.0.1:0"]
          args: [--nthreads, "4", --name, "$(POD_NAME)"]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          resources:
            limits: {nvidia.com/gpu: 1}
          volumeMounts:
            - {name: config, mountPath: /etc/dask, readOnly: true}
            - {name: tls, mountPath: /etc/farm, readOnly: true}
            - {name: media, mountPath: /media}
      volumes:
        - {name: config, configMap: {name: upres-farm}}
        - {name: tls, secret: {secretName: upres-farm}}
        - {name: media, persistentVolumeClaim: {claimName: media}}
